import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A lightly loaded thread pool. Each job sleeps in the middle of its work. */
public class Pool {
    static Object job() throws InterruptedException {
        for (long start = System.nanoTime(); System.nanoTime() - start < 1_000_000;) {
            Thread.onSpinWait();
        }
        Thread.sleep(10);
        return null;
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        ScheduledExecutorService timer = Executors.newScheduledThreadPool(1);
        for (int i = 0; i < 8; i++) {
            pool.submit(Pool::job).get();
        }
        timer.scheduleAtFixedRate(() -> pool.submit(Pool::job), 0, 50, TimeUnit.MILLISECONDS);
        System.out.println("ready");
    }
}
