// ranklint(1), in roff.
#include "base/version.h"
#include "cli/generate.h"
#include "rules/rules.h"

#include <stdio.h>

static void write_roff(const char *text, const char *end) {
  for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
    if (starts_line && (*text == '.' || *text == '\'')) fputs("\\&", stdout);
    if (*text == '-' || *text == '\\') putchar('\\');
    putchar(*text == '\\' ? 'e' : *text);
  }
  fputs(end, stdout);
}

static void write_flag(const Flag *flag) {
  fputs(".TP\n\\fB", stdout);
  if (flag->short_name) write_roff(flag->short_name, ", ");
  write_roff(flag->name, flag->placeholder ? " \\fI" : "");
  write_roff(flag->placeholder ? flag->placeholder : "", "\\fR\n");
  write_roff(flag->help, "\n");
}

void write_man_page(const Manual *manual) {
  printf(".TH RANKLINT 1 \"\" \"ranklint %s\"\n"
         ".SH NAME\nranklint \\- find bugs in distributed training code, without running it\n"
         ".SH SYNOPSIS\n.B ranklint\n.I COMMAND\n.RI [ OPTIONS ]\n.SH COMMANDS\n",
         ranklint_version);
  for (unsigned i = 0; i < manual->count; i++) {
    const CommandManual *command = &manual->items[i];
    printf(".SS ranklint %s ", command->name);
    write_roff(command->synopsis, "\n");
    write_roff(command->summary, "\n");
    write_roff(command->details, "");
    for (unsigned j = 0; j < command->flags.count; j++) write_flag(&command->flags.items[j].flag);
  }
  puts(".SH RULES");
  for (unsigned i = 0; i < rule_count; i++) {
    fputs(".TP\n.B ", stdout);
    write_roff(rules[i]->name, "\n");
    write_roff(rules[i]->summary, "");
    printf(" (%s)\n", severity_name(rules[i]->severity));
  }
  puts(".SH FILES\n.TP\n.IR ranklint.toml \", \" pyproject.toml\nThe settings; in the second, under [tool.ranklint].\n"
       ".SH ENVIRONMENT\n"
       ".TP\n.BR NO_COLOR \", \" FORCE_COLOR\nTurn colour off, or on.\n"
       ".TP\n.B RANKLINT_LIBCLANG\nThe libclang with which to read C, C++ and CUDA.\n"
       ".TP\n.B RANKLINT_THREADS\nThe number of threads; by default one for each core.");
}
