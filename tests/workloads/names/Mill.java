/** Says "ready" once it is warm, then sleeps in turn > rest for ever. */
public class Mill {
    static void rest() throws InterruptedException {
        Thread.sleep(20);
    }

    static void turn() throws InterruptedException {
        rest();
    }

    public static void main(String[] args) throws InterruptedException {
        turn();
        System.out.println("ready");
        while (true) {
            turn();
        }
    }
}
