"""Lightly loaded pools of threads and processes. Each job sleeps in the middle of its work."""
import concurrent.futures
import multiprocessing
import queue
import threading
import time


def job():
    sum(range(50000))
    time.sleep(0.01)


def feed(pool):
    while True:
        pool.submit(job)
        threading.Event().wait(0.05)


if __name__ == "__main__":
    processes = multiprocessing.Pool(2)
    threads = concurrent.futures.ThreadPoolExecutor(4)
    list(threads.map(time.sleep, [0.05] * 4))
    for _ in range(8):
        threading.Thread(target=queue.Queue().get).start()
    print("ready", flush=True)
    feed(threads)
