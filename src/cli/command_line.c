#include "cli/command_line.h"

#include <ctype.h>

#include "base/text.h"

#define MOST_TYPOS 2

enum fit {
    FIT_NONE,
    FIT_SHORTENED,
    FIT_EXACT,
};

/* Each word of a name may be shortened, and the last ones left out. */
static enum fit fit_of(const char *typed, const char *name)
{
    if (!name || !*typed)
        return FIT_NONE;
    if (same_word(typed, name))
        return FIT_EXACT;
    for (;;) {
        size_t length = strcspn(typed, "-_");
        if (!length || length > strcspn(name, "-") || strncasecmp(typed, name, length) != 0)
            return FIT_NONE;
        if (!typed[length])
            return FIT_SHORTENED;
        typed += length + 1;
        if (!(name = strchr(name, '-')))
            return FIT_NONE;
        name++;
    }
}

/* Actions and options share one space of names. */
struct word {
    const char *name, *alias;
    char letter;
    bool is_action, is_switch;
    int id;
};

/* VTune has an action of its own for the collectors, which are analysis types here. */
static const char *alias_of(enum action_id action)
{
    return action == ACTION_COLLECT ? "collect-with" : actions[action].name;
}

static struct word word_at(int index)
{
    if (index < ACTION_COUNT)
        return (struct word){
            actions[index].name, alias_of(index), actions[index].letter, true, false, index};
    const struct option *option = &options[index - ACTION_COUNT];
    return (struct word){option->name, option->alias,  option->letter,
                         false,        !option->value, index - ACTION_COUNT};
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    AUTO_FREE size_t *row = allocate(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = MIN(MIN(row[j], row[j - 1]) + 1, diagonal + (*a != b[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

static struct error *unknown_word(const struct command_line *line, const char *argument,
                                  const char *typed)
{
    struct error *error =
        error_new("unknown %s '%s'.", *argument == '-' ? "option" : "action", argument);
    for (int i = 0; i < (*argument == '-' ? ACTION_COUNT + OPTION_COUNT : ACTION_COUNT); i++)
        if (strlen(typed) > MOST_TYPOS + 1 && edit_distance(typed, word_at(i).name) <= MOST_TYPOS)
            return error_advise(error, "Did you mean %s%s?", word_at(i).is_action ? "" : "--",
                                word_at(i).name);
    if (line->action == ACTION_COUNT)
        return error_advise(
            error, "To profile a program: dwell collect hotspots -- PROGRAM. For more: dwell help");
    return error_advise(error, "For the options: dwell help %s", actions[line->action].name);
}

static struct error *find_word(const struct command_line *line, const char *argument,
                               const char *typed, struct word *found, bool *is_negated)
{
    AUTO_BUFFER struct buffer candidates = {};
    size_t count = 0;
    bool has_no = strncasecmp(typed, "no", 2) == 0 && (typed[2] == '-' || typed[2] == '_');
    for (int i = 0; i < ACTION_COUNT + OPTION_COUNT; i++) {
        struct word word = word_at(i);
        bool negates = has_no && word.is_switch;
        const char *name = negates ? typed + strlen("no-") : typed;
        enum fit fit = MAX(fit_of(name, word.name), fit_of(name, word.alias));
        if (strlen(typed) == 1)
            fit = *typed == word.letter ? FIT_EXACT : FIT_NONE;
        bool is_foreign = line->action != ACTION_COUNT &&
                          (word.is_action || !(options[word.id].actions >> line->action & 1));
        if (fit == FIT_NONE || (fit == FIT_SHORTENED && is_foreign))
            continue;
        *found = word;
        *is_negated = negates;
        if (fit == FIT_EXACT)
            return nullptr;
        buffer_format(&candidates, "%s--%s%s", count++ ? ", " : "", negates ? "no-" : "",
                      word.name);
    }
    if (count > 1)
        return error_new("'%s' could be any of: %s", argument, buffer_as_string(&candidates));
    return count ? nullptr : unknown_word(line, argument, typed);
}

static struct error *set_action(struct command_line *line, enum action_id action)
{
    /* In "help collect" and "collect --help", the other action is the topic. */
    if (line->action != ACTION_COUNT && (action == ACTION_HELP || line->action == ACTION_HELP)) {
        line->operand = actions[action == ACTION_HELP ? line->action : action].name;
        line->action = ACTION_HELP;
    } else if (line->action != ACTION_COUNT && line->action != action && action != ACTION_VERSION) {
        return error_new("%s and %s cannot be done at once.\nRun them one after the other.",
                         actions[line->action].name, actions[action].name);
    } else {
        line->action = action;
    }
    return nullptr;
}

static struct error *read_dashed(struct command_line *line, char ***arguments)
{
    const char *argument = **arguments, *start = argument + (argument[1] == '-' ? 2 : 1);
    AUTO_FREE char *typed = string_copy_part(start, strcspn(start, "="));
    const char *value = start[strlen(typed)] ? start + strlen(typed) + 1 : nullptr;
    struct word word = {};
    bool is_negated = false;
    TRY(find_word(line, argument, typed, &word, &is_negated));
    if (word.is_action) {
        line->operand = value ? value : line->operand;
        return set_action(line, word.id);
    }
    if (word.is_switch) {
        bool is_on = true;
        if (value)
            TRY(parse_switch(word.name, value, &is_on));
        value = is_on != is_negated ? "" : nullptr;
    } else if (!value && !(value = *++*arguments)) {
        return error_new("--%s needs a value: --%s %s", word.name, word.name,
                         options[word.id].value);
    } else if (!*value) {
        return error_new("--%s has an empty value.\nWrite: --%s %s", word.name, word.name,
                         options[word.id].value);
    }
    if (options[word.id].standing == OPTION_REFUSED && value)
        return error_new("this version has no --%s.\nFor the options: dwell help collect",
                         word.name);
    vector_push(&line->given, {word.id, value});
    return nullptr;
}

static struct error *read_bare(struct command_line *line, const char *argument)
{
    if (line->action == ACTION_COUNT) {
        for (enum action_id action = 0; action < ACTION_COUNT; action++)
            if (same_word(argument, actions[action].name) || same_word(argument, alias_of(action)))
                return set_action(line, action);
        return unknown_word(line, argument, argument);
    }
    if (actions[line->action].operand && !line->operand)
        line->operand = argument;
    else if (line->action != ACTION_HELP)
        return error_new("%s does not expect '%s'.\nA result is named with -r: dwell %s %s",
                         actions[line->action].name, argument, actions[line->action].name,
                         actions[line->action].usage);
    return nullptr;
}

static struct error *check_options(const struct command_line *line)
{
    vector_for (given, &line->given)
        if (line->action != ACTION_HELP && !(options[given->id].actions >> line->action & 1))
            return error_new("--%s is not an option of %s.\nFor its options: dwell help %s",
                             options[given->id].name, actions[line->action].name,
                             actions[line->action].name);
    return nullptr;
}

struct error *command_line_init(struct command_line *line, char **arguments, enum action_id action)
{
    *line = (struct command_line){.action = action};
    for (; *arguments && !line->program; arguments++) {
        bool is_dashed = **arguments == '-' && (*arguments)[1];
        if (equal(*arguments, "--"))
            line->program = arguments + 1;
        else if (is_dashed)
            TRY(read_dashed(line, &arguments));
        else if (line->action == ACTION_COLLECT && line->operand)
            line->program = arguments;
        else
            TRY(read_bare(line, *arguments));
    }
    if (line->action == ACTION_COUNT && (line->given.count || line->program))
        return error_new(
            "there is no action on the command line.\n"
            "To profile a program: dwell collect hotspots -- PROGRAM. For more: dwell help");
    if (line->action == ACTION_COUNT)
        line->action = ACTION_HELP;
    if (line->program && *line->program && line->action != ACTION_COLLECT &&
        line->action != ACTION_HELP)
        return error_new("%s does not run a program.\nUse: dwell collect hotspots -- PROGRAM",
                         actions[line->action].name);
    return check_options(line);
}

void command_line_deinit(struct command_line *line)
{
    vector_deinit(&line->given);
}

const char *option_value(const struct command_line *line, enum option_id id)
{
    const char *value = options[id].is_on_by_default ? "" : nullptr;
    for_each_value (given, line, id)
        value = given->value;
    return value;
}

bool option_is_on(const struct command_line *line, enum option_id id)
{
    return option_value(line, id);
}

struct error *parse_number(const char *name, const char *text, const char *unit, double least,
                           double most, double *number)
{
    AUTO_FREE char *copy = string_copy(text);
    char *comma = strchr(copy, ','), *end;
    /* "1,000" may be one or a thousand. */
    if (comma && (strspn(comma + 1, "0123456789") != 3 || *copy == '0'))
        *comma = '.';
    double value = strtod(copy, &end);
    const char *rest = end + strspn(end, " ");
    if (end == copy || (*rest && strcasecmp(rest, unit) != 0) || !(value >= least && value <= most))
        return error_new("%s must be a number from %.10g to %.10g%s%s, not '%s'.", name, least,
                         most, isalpha((uint8_t)*unit) ? " " : "", unit, text);
    *number = value;
    return nullptr;
}

struct error *parse_choice(const char *name, const char *text, const char *choices, int *choice)
{
    CLEANUP(string_vector_deinit) string_vector words = text_split(choices, "|");
    for (size_t i = 0; i < words.count; i++) {
        if (same_word(text, words.items[i])) {
            *choice = (int)i;
            return nullptr;
        }
    }
    return error_new("%s cannot be '%s'.\nChoose from: %s", name, text, choices);
}

struct error *option_number(const struct command_line *line, enum option_id id, double least,
                            double most, double *number)
{
    const char *text = option_value(line, id);
    AUTO_FREE char *name = string_format("--%s", options[id].name);
    const char *unit = equal(options[id].value, "PERCENT")   ? "%"
                       : equal(options[id].value, "SECONDS") ? "s"

                                                             : "";
    return text ? parse_number(name, text, unit, least, most, number) : nullptr;
}

struct error *option_choice(const struct command_line *line, enum option_id id, int *choice)
{
    const char *text = option_value(line, id);
    AUTO_FREE char *name = string_format("--%s", options[id].name);
    return text ? parse_choice(name, text, options[id].value, choice) : nullptr;
}

const char *setting_value(const char *setting, const char *name)
{
    AUTO_FREE char *given = string_copy_part(setting, strcspn(setting, "="));
    return setting[strlen(given)] && same_word(given, name) ? setting + strlen(given) + 1 : nullptr;
}

struct error *parse_switch(const char *name, const char *value, bool *is_on)
{
    int choice;
    TRY(parse_choice(name, value, "true|false|on|off|yes|no|1|0", &choice));
    *is_on = choice % 2 == 0;
    return nullptr;
}

const char *project_folder(const struct command_line *line)
{
    return option_value(line, OPTION_USER_DATA_DIR) ?: ".";
}
