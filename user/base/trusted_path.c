#include "base/trusted_path.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define MAX_LINKS 40

enum link_kind {
	LINK_NONE,
	LINK_PLAIN,
	LINK_MAGIC,
	LINK_UNTRUSTED,
};

static bool id_from_environment(const char *name, unsigned *id)
{
	const char *text = getenv(name);
	unsigned long value;
	char *rest;

	if (!text || !*text)
		return false;
	value = strtoul(text, &rest, 10);
	*id = (unsigned)value;
	return !*rest && value < UINT32_MAX;
}

bool trusted_path__sudo_caller(uid_t *uid, gid_t *gid)
{
	if (!id_from_environment("SUDO_GID", gid))
		*gid = (gid_t)-1;
	return geteuid() == 0 && id_from_environment("SUDO_UID", uid);
}

/* Only root has rights to lend, so anyone else may go where the kernel lets them. */
bool trusted_path__trusts(uid_t owner)
{
	uid_t caller;
	gid_t group;

	return geteuid() != 0 || owner == 0 ||
	       (trusted_path__sudo_caller(&caller, &group) && owner == caller);
}

void path_end__close(struct path_end *end)
{
	memory__close_at(&end->directory);
	end->directory = -1;
}

/* Owner and target come from one descriptor, so the link cannot be swapped in between. */
static enum link_kind read_link(int directory, const char *name, char target[PATH_MAX])
{
	__autoclose int link = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs filesystem;
	struct stat status;
	ssize_t length;

	if (link < 0 || fstat(link, &status) || !S_ISLNK(status.st_mode))
		return LINK_NONE;
	if (fstatfs(link, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC)
		return LINK_MAGIC;
	length = readlinkat(link, "", target, PATH_MAX - 1);
	if (length <= 0 || !trusted_path__trusts(status.st_uid))
		return LINK_UNTRUSTED;
	target[length] = '\0';
	return LINK_PLAIN;
}

static int from_errno(struct error *err, int code)
{
	return error__set(err, code, "%s", strerror(code));
}

static int enter(struct path_end *end, const char *name, int flags, struct error *err)
{
	int next = openat(end->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (next < 0)
		return from_errno(err, errno);
	path_end__close(end);
	end->directory = next;
	return 0;
}

/* Consumes *rest, which is replaced when a link's target takes the place of a name. */
static int walk(struct path_end *end, char **rest, struct error *err)
{
	const char *at = *rest;
	char target[PATH_MAX];
	int failed = 0;

	for (int links = 0; !failed;) {
		size_t length = strcspn(at, "/");
		enum link_kind kind;
		char *longer;

		if (length > NAME_MAX)
			return from_errno(err, ENAMETOOLONG);
		memcpy(end->name, at, length);
		end->name[length] = '\0';
		if (!at[length])
			return 0;
		kind = length ? read_link(end->directory, end->name, target) : LINK_NONE;
		at += length + strspn(at + length, "/");
		if (kind == LINK_UNTRUSTED)
			return error__set(err, ELOOP, "'%s' is another user's symbolic link",
					  end->name);
		if (kind != LINK_PLAIN) {
			failed = enter(end, length ? end->name : "/",
				       kind == LINK_MAGIC ? 0 : O_NOFOLLOW, err);
			continue;
		}
		if (++links > MAX_LINKS)
			return from_errno(err, ELOOP);
		longer = memory__format("%s/%s", target, at);
		free(*rest);
		at = *rest = longer;
	}
	return failed;
}

int trusted_path__locate(int base, const char *path, struct path_end *end, struct error *err)
{
	__autofree char *rest = memory__string(path);
	int failed;

	end->name[0] = '\0';
	end->directory = openat(base, *path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (end->directory < 0)
		return from_errno(err, errno);
	failed = walk(end, &rest, err);
	if (!failed && !end->name[0])
		failed = from_errno(err, EISDIR);
	if (failed)
		path_end__close(end);
	return failed;
}

int trusted_path__follow(struct path_end *end, bool *magic, struct error *err)
{
	char target[PATH_MAX];

	for (int links = 0; links < MAX_LINKS; links++) {
		enum link_kind kind = read_link(end->directory, end->name, target);
		struct path_end next;
		int failed;

		*magic = kind == LINK_MAGIC;
		if (kind != LINK_PLAIN)
			return 0;
		failed = trusted_path__locate(end->directory, target, &next, err);
		if (failed)
			return failed;
		path_end__close(end);
		*end = next;
	}
	return from_errno(err, ELOOP);
}
