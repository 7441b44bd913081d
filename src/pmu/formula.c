#include "pmu/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

#define MOST_ARGUMENTS 4

struct reader {
    const struct formula_inputs *inputs;
    const char *at;
};

static double read_alternatives(struct reader *in);

static bool skip(struct reader *in, const char *mark)
{
    in->at += strspn(in->at, " ");
    bool is_there = starts_with(in->at, mark);
    in->at += is_there ? strlen(mark) : 0;
    return is_there;
}

static double call(const char *function, struct reader *in)
{
    double values[MOST_ARGUMENTS] = {};
    for (size_t i = 0; i < MOST_ARGUMENTS && (!i || skip(in, ",")); i++)
        values[i] = read_alternatives(in);
    skip(in, ")");
    if (!*function)
        return values[0];
    if (isnan(values[0]) || isnan(values[1]))
        return NAN;
    if (equal(function, "min"))
        return fmin(values[0], values[1]);
    return values[0] > values[1] ? values[2] : values[3];
}

static double read_operand(struct reader *in)
{
    char word[96];
    skip(in, "");
    int length = (int)strcspn(in->at, " (),");
    snprintf(word, sizeof word, "%.*s", length, in->at);
    in->at += length;
    if (*in->at == '(' && skip(in, "("))
        return call(word, in);
    if (*word == '#')
        return formula_value(in->inputs, word + 1);
    return isdigit((uint8_t)*word) ? strtod(word, nullptr)
                                   : in->inputs->count_of(in->inputs->context, word);
}

static double read_product(struct reader *in)
{
    for (double value = read_operand(in);;) {
        if (skip(in, "*"))
            value *= read_operand(in);
        else if (skip(in, "/"))
            value /= read_operand(in) ?: NAN;
        else
            return value;
    }
}

static double read_sum(struct reader *in)
{
    for (double value = read_product(in);;) {
        if (skip(in, "+"))
            value += read_product(in);
        else if (skip(in, "-"))
            value -= read_product(in);
        else
            return value;
    }
}

static double read_alternatives(struct reader *in)
{
    double value = read_sum(in);
    while (skip(in, "??")) {
        double other = read_sum(in);
        value = isnan(value) ? other : value;
    }
    return value;
}

static const char *expression_in(const char *const *formulas, const char *name)
{
    size_t length = strlen(name);
    for (; formulas && *formulas; formulas++)
        if (strncmp(*formulas + 1, name, length) == 0 && starts_with(*formulas + 1 + length, " ="))
            return *formulas + 1 + length + strlen(" =");
    return nullptr;
}

double formula_value(const struct formula_inputs *inputs, const char *name)
{
    const struct processor *processor = inputs->processor;
    if (equal(name, "width"))
        return processor ? (double)processor->width : NAN;
    const char *expression = nullptr;
    for (size_t i = 0; processor && i < MOST_TABLES; i++)
        expression = expression ?: expression_in(processor->formulas[i], name);
    expression = expression ?: expression_in(common_formulas, name);
    return expression ? read_alternatives(&(struct reader){inputs, expression}) : NAN;
}
