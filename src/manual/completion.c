#include "base/text.h"
#include "manual/manual.h"

static bool takes_path(const char *value)
{
    return equal(value, "DIR") || equal(value, "FILE");
}

static void add_operand_names(struct buffer *out, enum action_id action)
{
    AUTO_VECTOR operand_list operands = operands_of(action);
    AUTO_FREE char *choices = choices_in(actions[action].usage);
    buffer_text(out, choices ?: "");
    vector_for (operand, &operands)
        buffer_format(out, "%s ", operand->name);
}

static const char bash_start[] =
    "_dwell() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} action= operand= option= words= at=1 each\n"
    "    [[ ${COMP_WORDS[0]} == *dwell-collect ]] && action=collect\n"
    "    for (( ; at < COMP_CWORD; at++)); do\n"
    "        each=${COMP_WORDS[at]}\n"
    "        if [[ $each == [=:] ]]; then option=${option:-unknown}\n"
    "        elif [[ $option ]]; then option=\n"
    "        elif [[ $each == -- ]]; then ((at++)); operand=program; break\n"
    "        elif [[ $each == -* ]]; then _dwell_choices \"$each\" >/dev/null && option=$each\n"
    "        elif [[ ! $action ]]; then action=$each\n"
    "        elif [[ ! $operand ]]; then operand=$each\n"
    "        else return; fi\n"
    "    done\n"
    "    [[ $word == = ]] && word=\n"
    "    if [[ $option ]]; then words=$(_dwell_choices \"$option\")\n"
    "    elif [[ $operand == program || ($action == collect && $operand && $word != -*) ]]; then\n"
    "        [[ $at == \"$COMP_CWORD\" && $word != */* ]] && mapfile -t COMPREPLY < <(compgen -c "
    "-- "
    "\"$word\")\n"
    "        return\n"
    "    else\n"
    "        [[ $operand || $word == -* ]] && action+=' options'\n"
    "        case $action in\n";

void write_bash_completion(struct buffer *out)
{
    /* Where it offers nothing, bash offers files. */
    buffer_text(out, "_dwell_choices() {\n    local name=${1#-}\n    case ${name#-} in\n");
    for (const struct option *option = options; option < options + OPTION_COUNT; option++) {
        AUTO_FREE char *choices = choices_in(option->value ?: "");
        if (option->value)
            buffer_format(out, "    %s|%.1s%s) echo %s ;;\n", option->name, &option->letter,
                          option->letter ? "" : option->alias ?: option->name, choices ?: "");
    }
    buffer_format(out, "    *) false ;;\n    esac\n}\n\n%s        '') words='", bash_start);
    add_operand_names(out, ACTION_HELP);
    for (enum action_id action = 0; action < ACTION_COUNT; action++) {
        buffer_format(out, "' ;;\n        %s) words='", actions[action].name);
        add_operand_names(out, action);
        buffer_format(out, "' ;;\n        '%s options') words='", actions[action].name);
        for_each_option (option, action)
            buffer_format(out, "--%s%s ", negation_of(option), option->name);
    }
    buffer_text(out, "' ;;\n        esac\n    fi\n"
                     "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
                     "complete -o default -F _dwell dwell dwell-collect\n");
}

static void add_zsh_word(struct buffer *out, const char *word)
{
    buffer_text(out, " \\\n        ");
    shell_quote(out, word);
}

static void add_zsh_option(struct buffer *out, const struct option *option, const char *spelling)
{
    AUTO_BUFFER struct buffer word = {};
    buffer_format(&word, "*%s[", spelling);
    for (const char *at = option->description; *at && !starts_with(at, ". "); at++)
        buffer_format(&word, "%s%c", strchr("[]:\\", *at) ? "\\" : "", *at);
    buffer_text(&word, "]");
    AUTO_FREE char *choices = choices_in(option->value ?: "");
    if (choices)
        buffer_format(&word, ":value:(%s)", choices);
    else if (option->value)
        buffer_format(&word, ":%.*s:%s", (int)strcspn(option->value, ":"), option->value,
                      takes_path(option->value) ? "_files" : " ");
    add_zsh_word(out, buffer_as_string(&word));
}

void write_zsh_completion(struct buffer *out)
{
    buffer_text(out, "#compdef dwell dwell-collect\n\nlocal action=collect\n"
                     "if [[ $service == dwell ]] && ((CURRENT == 2)); then\n    local -a known\n"
                     "    known=(");
    for (const struct action *action = actions; action < actions + ACTION_COUNT; action++) {
        AUTO_FREE char *entry = string_format("%s:%s", action->name, action->description);
        add_zsh_word(out, entry);
    }
    buffer_text(out,
                ")\n    _describe action known\n    return\nelif [[ $service == dwell ]]; then\n"
                "    action=$words[2]\n    shift words\n    ((CURRENT--))\nfi\n\n"
                "case $action in\n");
    for (enum action_id action = 0; action < ACTION_COUNT; action++) {
        buffer_format(out, "%s)\n    _arguments -S", actions[action].name);
        for_each_option (option, action) {
            AUTO_FREE char *whole = string_format("--%s%s%s", negation_of(option), option->name,
                                                  option->value ? "=" : "");
            add_zsh_option(out, option, whole);
            if (option->letter)
                add_zsh_option(out, option, (char[]){'-', option->letter, '\0'});
        }
        AUTO_BUFFER struct buffer names = {};
        add_operand_names(&names, action);
        AUTO_FREE char *operand = names.count ? string_format("1:%s:(%s)", actions[action].operand,
                                                              buffer_as_string(&names))
                                              : string_copy("1:path:_files");
        if (actions[action].operand)
            add_zsh_word(out, operand);
        if (action == ACTION_COLLECT)
            add_zsh_word(out, "*:::program:_normal");
        buffer_text(out, "\n    ;;\n");
    }
    buffer_text(out, "esac\n");
}
