#include "code/final_calls.h"

static bool may_return(const struct instructions *list, const struct code_piece *piece)
{
    vector_for (each, list)
        if (each->flow == FLOW_END || each->flow == FLOW_TABLE_JUMP ||
            (has_direct_target(each) && each->target - piece->start >= piece->size))
            return true;
    /* Assembly may run on into the next function. */
    return vector_last(list).flow < FLOW_CALL;
}

void find_final_targets(const struct architecture *architecture, const struct module_code *code,
                        struct map *targets)
{
    AUTO_VECTOR struct instructions list = {};
    vector_for (piece, &code->pieces) {
        list.count = 0;
        instructions_add_piece(&list, architecture, piece);
        if (list.count && !may_return(&list, piece))
            *map_slot(targets, piece->start) = 0;
        if (list.count && vector_last(&list).flow == FLOW_CALL)
            *map_slot(targets, vector_last(&list).target) = 0;
    }
}

void mark_final_calls(struct instructions *list, const struct map *targets)
{
    vector_for (each, list)
        if (each->flow == FLOW_CALL && map_get(targets, each->target) != NONE)
            each->flow = FLOW_STOP;
}
