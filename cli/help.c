#include "help.h"

#include "terminal.h"

static const char *man, *completion;

static const cli_option *options(void)
{
    static const cli_option table[] = {
        {"man", 0, NULL, "print the man page, in roff", .value = &man},
        {"completion", 0, NULL, "print a script that completes commands and options in bash",
         .value = &completion},
        {0},
    };
    return table;
}

void cli_print_usage(FILE *stream)
{
    fputs("usage: sreel COMMAND [OPTIONS]\n\n", stream);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->purpose);
    fputs("\nsreel COMMAND --help lists a command's options.\n", stream);
}

static void print_option(const cli_option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    char spelling[64];
    snprintf(spelling, sizeof spelling, option->is_value ? "%3s --%s[=%s]" : "%3s --%s %s",
             option->letter ? letter : "", option->name,
             option->value_name ? option->value_name : "");
    printf("  %-34s %s\n", spelling, option->help);
}

void cli_print_help(const cli_command *command)
{
    printf("usage: sreel %s %s\n\n%s.\n\n", command->name, command->synopsis, command->purpose);
    for (const cli_option *option = command->options(); option->name; option++)
        print_option(option);
    print_option(&(cli_option){"help", 'h', .help = "show this help"});
}

static int run(cli_arguments names)
{
    const cli_command *command = names.count ? cli_find_command(names.items[0]) : NULL;
    if (names.count && !command)
        return CLI_BAD_INPUT;
    if (man)
        cli_print_man_page();
    else if (completion)
        cli_print_completion();
    else if (command)
        cli_print_help(command);
    else
        cli_print_usage(stdout);
    return cli_finish_stdout();
}

const cli_command cli_help = {.name = "help",
                              .synopsis = "[COMMAND]",
                              .purpose = "Show the commands, or the options of one",
                              .options = options,
                              .run = run};
