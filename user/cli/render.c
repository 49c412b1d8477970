#include "cli/commands.h"
#include "cli/input.h"
#include "cli/message.h"
#include "cli/output.h"
#include "profile/merge.h"

static const char usage[] =
	"Usage: offcpu-flame render [OPTIONS] [FILE...]\n"
	"Turns saved or foreign profiles, or stdin, into any output. Several files are merged.\n"
	"The format is told from the content, gzipped or not.\n";

static const char examples[] = "  offcpu-flame render saved.pb.gz --hide idle -o busy.html\n"
			       "  perf script | offcpu-flame render > cpu.svg\n"
			       "  offcpu-flame render host1.folded host2.folded -o both.txt\n";

/* An empty file has no unit to disagree about. */
static int add_file(struct profile **all, const char *path, const struct import_opts *opts,
		    struct error *err)
{
	__cleanup(profile__free_at) struct profile *profile = NULL;
	int failed = input__read(path, opts, &profile, err);

	if (failed)
		return failed;
	if (!*all || (!(*all)->samples.count && profile->samples.count)) {
		profile__free(*all);
		*all = take_pointer(profile);
	} else if (profile->samples.count) {
		failed = merge__add(*all, profile, err);
	}
	return failed ? error__set(err, -failed, "cannot merge %s: %s", path, err->text) : 0;
}

int render__main(int argc, char **argv)
{
	__cleanup(output__free_at) struct output *output = output__new();
	__cleanup(profile__free_at) struct profile *profile = NULL;
	struct import_opts opts = { 0 };
	const struct option_group groups[] = {
		input__options(&opts),
		output__file_options(output),
		output__filter_options(output),
		output__graph_options(output),
		{ 0 },
	};
	struct command_line line = {
		.name = "render", .usage = usage, .examples = examples, .groups = groups
	};
	struct error err;
	int failed;

	options__parse(&line, argc, argv);
	if (!line.operand_count && isatty(STDIN_FILENO))
		message__usage_exit("nothing to render; give a FILE, or pipe a profile in");
	opts.keep_order = output__keeps_order(output);
	failed = output__prepare(output, &(struct output_plan){ 0 }, &err);
	if (!failed && !line.operand_count)
		failed = add_file(&profile, "-", &opts, &err);
	for (size_t i = 0; !failed && i < line.operand_count; i++)
		failed = add_file(&profile, line.operands[i], &opts, &err);
	if (!failed)
		failed = output__write(output, profile, &err);
	return failed ? message__failure(&err) : STATUS_DONE;
}
