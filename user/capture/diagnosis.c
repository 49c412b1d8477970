#include "capture/diagnosis.h"

#include "proc/procfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct data[2] = { { 0 } };

	syscall(SYS_capget, &header, data);
	return data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

int diagnosis__check(struct error *err)
{
	char text[256] = "";

	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return error__set(err, EPERM,
				  "recording needs root; run it with sudo, or in a container "
				  "started with --privileged");
	if (readlink("/proc/self", text, sizeof(text) - 1) <= 0 ||
	    strtol(text, NULL, 10) != getpid())
		return error__set(err, ENOENT,
				  "/proc does not show this PID namespace; mount it with "
				  "'mount -t proc proc /proc'");
	if (procfs__read(text, sizeof(text), "/sys/kernel/security/lockdown") &&
	    strstr(text, "[confidentiality]"))
		return error__set(err, EPERM,
				  "the kernel is in lockdown=confidentiality, which forbids "
				  "tracing; boot with lockdown=integrity");
	if (!procfs__read(text, sizeof(text), "/sys/kernel/btf/vmlinux") || !text[0])
		return error__set(err, ENOENT,
				  "the kernel's BTF is not at /sys/kernel/btf/vmlinux; mount /sys, "
				  "or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	return 0;
}

int diagnosis__explain(const char *step, int status, struct error *err)
{
	const char *cure = "this kernel may lack a feature (6.1 and later are supported); "
			   "--verbose shows the details";

	if (status == -EPERM || (status == -EACCES && !strstr(step, "BPF")))
		cure = "a user namespace, seccomp filter, security module or lockdown may forbid "
		       "it; run on the host as root, or in a container started with --privileged";
	else if (status == -EMFILE || status == -ENFILE)
		cure = "raise the open-file limit with 'ulimit -n 4096'";
	else if (status == -ENOMEM || status == -E2BIG)
		cure = "raise the memory limit, or lower --max-threads and --max-stacks";
	return error__set(err, -status, "cannot %s: %s; %s", step, strerror(-status), cure);
}
