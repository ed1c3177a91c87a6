#include "command.h"
#include "terminal.h"

#include <stdio.h>

static const cli_command *const commands[] = {
    &cli_record,  &cli_pause,   &cli_resume, &cli_snapshot, &cli_report,
    &cli_summary, &cli_actions, &cli_diff,   &cli_query,    &cli_convert};

static void print_usage(FILE *stream)
{
    fputs("usage: sreel COMMAND [OPTIONS]\n\n", stream);
    for (size_t i = 0; i < SR_COUNTOF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nsreel COMMAND --help lists a command's options.\n", stream);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLI_BAD_INPUT;
    }
    const char *name = argv[1];
    for (size_t i = 0; i < SR_COUNTOF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return cli_run(commands[i], (cli_arguments){argv + 1, (size_t)argc - 1});
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return CLI_DONE;
    }
    if (strcmp(name, "--version") == 0) {
        printf("sreel %d.%d.%d\n", SREEL_VERSION_MAJOR, SREEL_VERSION_MINOR, SREEL_VERSION_PATCH);
        return CLI_DONE;
    }
    cli_say("%s is not a command; see sreel --help", name);
    return CLI_BAD_INPUT;
}
