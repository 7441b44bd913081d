/* The one table of actions and options, which the parser and the help both read. */
#pragma once

#include "base/common.h"

enum action_id {
    ACTION_COLLECT,
    ACTION_REPORT,
    ACTION_EXPORT,
    ACTION_GUI,
    ACTION_FINALIZE,
    ACTION_ARCHIVE,
    ACTION_IMPORT,
    ACTION_LIST,
    ACTION_COMMAND,
    ACTION_PACK_TABLES,
    ACTION_DOCTOR,
    ACTION_FEEDBACK,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_COUNT,
};

struct action {
    const char *name;
    char letter;
    const char *operand; /* what its first word is; null if it takes none */
    const char *usage, *description;
};

enum option_id {
    OPTION_RESULT_DIR,
    OPTION_USER_DATA_DIR,
    OPTION_KNOB,
    OPTION_ALLOW_MULTIPLE_RUNS,
    OPTION_TARGET_PID,
    OPTION_TARGET_PROCESS,
    OPTION_TARGET_SYSTEM,
    OPTION_TARGET_INSTALL_DIR,
    OPTION_TARGET_TMP_DIR,
    OPTION_ANALYZE_SYSTEM,
    OPTION_CPU_MASK,
    OPTION_FOLLOW_CHILD,
    OPTION_APP_WORKING_DIR,
    OPTION_DURATION,
    OPTION_START_PAUSED,
    OPTION_RESUME_AFTER,
    OPTION_DATA_LIMIT,
    OPTION_RING_BUFFER,
    OPTION_UNWIND_TABLES,
    OPTION_LOW_MEMORY,
    OPTION_TARGET_DURATION_TYPE,
    OPTION_FINALIZATION_MODE,
    OPTION_AUTO_FINALIZE,
    OPTION_SUMMARY,
    OPTION_RETURN_APP_EXITCODE,
    OPTION_SEARCH_DIR,
    OPTION_SOURCE_SEARCH_DIR,
    OPTION_DEBUGINFOD,
    OPTION_FORMAT,
    OPTION_CSV_DELIMITER,
    OPTION_REPORT_OUTPUT,
    OPTION_REPORT_WIDTH,
    OPTION_GROUP_BY,
    OPTION_EVENT,
    OPTION_FILTER,
    OPTION_TIME_FILTER,
    OPTION_SORT_ASC,
    OPTION_SORT_DESC,
    OPTION_LIMIT,
    OPTION_CUMULATIVE_THRESHOLD,
    OPTION_COLUMN,
    OPTION_SHOW_AS,
    OPTION_INLINE_MODE,
    OPTION_CALL_STACK_MODE,
    OPTION_LOOP_MODE,
    OPTION_SOURCE_OBJECT,
    OPTION_WITH_SOURCES,
    OPTION_REPORT_KNOB,
    OPTION_FAIL_IF_SLOWER,
    OPTION_BROWSER,
    OPTION_PORT,
    OPTION_SLOW_FRAMES,
    OPTION_FAST_FRAMES,
    OPTION_QUIET,
    OPTION_VERBOSE,
    FIRST_OPTION_OF_VTUNE,
    OPTION_COUNT = FIRST_OPTION_OF_VTUNE + 7,
};

enum option_standing {
    OPTION_WORKS,
    OPTION_IGNORED, /* one of VTune's, whose absence cannot change a result */
    OPTION_REFUSED, /* one of VTune's, whose absence would */
};

/* In the order that reads best in the table. */
struct option { // NOLINT(clang-analyzer-optin.performance.Padding)
    const char *name;
    char letter;
    uint16_t actions; /* a bit for each that takes it */
    enum option_standing standing;
    const char *value; /* what it takes; null for a switch, which "no-" turns off */
    const char *description;
    const char *alias;
    bool is_on_by_default;
};

extern const struct action actions[ACTION_COUNT];
extern const struct option options[OPTION_COUNT];
