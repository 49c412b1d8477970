// Sleeps below a method and a function in a module.
mod shelf {
    pub struct Jar(pub u64);

    impl Jar {
        #[inline(never)]
        pub fn ripen(&self) {
            std::thread::sleep(std::time::Duration::from_millis(self.0));
        }
    }

    #[inline(never)]
    pub fn stock() {
        for _ in 0..4 {
            Jar(25).ripen();
        }
    }
}

fn main() {
    shelf::stock();
}
