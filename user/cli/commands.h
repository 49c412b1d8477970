/* One entry point per command. argv[0] is the command's name; the result is the exit status. */
#ifndef OFFCPU_FLAME_COMMANDS_H
#define OFFCPU_FLAME_COMMANDS_H

int diff__main(int argc, char **argv);
int doctor__main(int argc, char **argv);
int hist__main(int argc, char **argv);
int record__main(int argc, char **argv);
int render__main(int argc, char **argv);
int top__main(int argc, char **argv);
int why__main(int argc, char **argv);

#endif
