#include "proc/task_list.h"

#include "proc/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

static void add_numbers_in(struct thread_list *list, const char *path)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		uint32_t number = (uint32_t)strtoul(entry->d_name, NULL, 10);

		if (number)
			vec__push(&list->tids, number);
	}
	closedir(directory);
}

void thread_list__add(struct thread_list *list, uint32_t tgid)
{
	__autofree char *path = memory__format("/proc/%u/task", tgid);

	add_numbers_in(list, path);
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static bool read_process(uint32_t tgid, struct listed_process *process)
{
	char line[256], *name, *end;

	if (!procfs__read(line, sizeof(line), "/proc/%u/stat", tgid))
		return false;
	name = strchr(line, '(');
	end = strrchr(line, ')');
	if (!name || !end || end < name || strlen(end) < strlen(") S 1"))
		return false;
	process->tgid = tgid;
	process->parent = (uint32_t)strtoul(end + strlen(") S "), NULL, 10);
	snprintf(process->comm, sizeof(process->comm), "%.*s", (int)(end - name - 1), name + 1);
	return true;
}

static int by_tgid(const void *left, const void *right)
{
	const struct listed_process *a = left, *b = right;

	return COMPARE(a->tgid, b->tgid);
}

struct process_list process_list__read(void)
{
	struct process_list list = { 0 };
	struct thread_list leaders = { 0 };

	add_numbers_in(&leaders, "/proc");
	vec__each(tgid, &leaders.tids) {
		struct listed_process process;

		if (read_process(*tgid, &process))
			vec__push(&list.all, process);
	}
	vec__free(&leaders.tids);
	vec__sort(&list.all, by_tgid);
	return list;
}

const struct listed_process *process_list__find(const struct process_list *list, uint32_t tgid)
{
	struct listed_process wanted = { .tgid = tgid };

	return list->all.count
		       ? bsearch(&wanted, list->all.items, list->all.count, sizeof(wanted), by_tgid)
		       : NULL;
}
