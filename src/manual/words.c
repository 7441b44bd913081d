#include "cli/collect_options.h"
#include "export/exports.h"
#include "manual/manual.h"
#include "report/reports.h"

operand_list operands_of(enum action_id action)
{
    operand_list list = {};
    for (size_t i = 0; action == ACTION_COLLECT && i < analysis_type_count; i++)
        vector_push(&list, {analysis_types[i].name, analysis_types[i].description});
    for (size_t i = 0; action == ACTION_REPORT && i < report_type_count; i++)
        vector_push(&list, {report_types[i].name, report_types[i].description});
    for (size_t i = 0; action == ACTION_EXPORT && i < export_format_count; i++)
        vector_push(&list, {export_formats[i].name, export_formats[i].description});
    for (size_t i = 0; action == ACTION_HELP && i < ACTION_COUNT; i++)
        vector_push(&list, {actions[i].name, actions[i].description});
    return list;
}

char *choices_in(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-|");
    if (!memchr(text, '|', length) || (text[length] && text[length] != ' '))
        return nullptr;
    char *words = string_copy_part(text, length);
    for (char *bar; (bar = strchr(words, '|'));)
        *bar = ' ';
    return words;
}
