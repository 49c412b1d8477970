/*
 * rivals: four threads, rival0 to rival3, whose IDs are equal modulo 1024. On a line of input the
 * first two sleep 400 times and end, and then the others do so and stay. It prints "done", and on
 * another line rival2 runs `sleep 0.1`, which gives it the ID of the process.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define RIVALS 4
#define SLEEPS 400

static sem_t answered, go[RIVALS];
static volatile int found;

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void *compete(void *unused)
{
	int number = found;
	char name[16];

	if (gettid() % 1024 != (getpid() + 1) % 1024) {
		pthread_detach(pthread_self());
		sem_post(&answered);
		return unused;
	}
	snprintf(name, sizeof(name), "rival%d", number);
	pthread_setname_np(pthread_self(), name);
	found++;
	sem_post(&answered);
	sem_wait(&go[number]);
	for (long before = sleeps(); sleeps() < before + SLEEPS;)
		usleep(200);
	if (number < 2)
		return unused;
	sem_post(&answered);
	sem_wait(&go[number]);
	execlp("sleep", "sleep", "0.1", NULL);
	return unused;
}

int main(void)
{
	pthread_t threads[RIVALS];
	char line[16];

	sem_init(&answered, 0, 0);
	for (int i = 0; i < RIVALS; i++)
		sem_init(&go[i], 0, 0);
	while (found < RIVALS) {
		if (pthread_create(&threads[found], NULL, compete, NULL))
			return 1;
		sem_wait(&answered);
	}
	setlinebuf(stdout);
	puts("ready");
	if (!fgets(line, sizeof(line), stdin))
		return 1;
	sem_post(&go[0]);
	sem_post(&go[1]);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	sem_post(&go[2]);
	sem_wait(&answered);
	sem_post(&go[3]);
	sem_wait(&answered);
	puts("done");
	if (fgets(line, sizeof(line), stdin))
		sem_post(&go[2]);
	return pause();
}
