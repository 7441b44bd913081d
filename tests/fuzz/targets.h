/* The parsers that we wrote, each as a function that must survive any input. */
#pragma once

#include "profile/profile.h"

struct fuzz_target {
    const char *name;
    void (*run)(struct bytes input);
};

/* null if there is none of that name. */
const struct fuzz_target *fuzz_target_named(const char *name);

/* An empty folder, the same one each time. */
const char *fuzz_folder(void);
void fuzz_write(const char *name, struct bytes contents);

void fuzz_recording(struct bytes input);
void fuzz_names(struct bytes input);
void fuzz_code(struct bytes input);
void fuzz_cache(struct bytes input);
void fuzz_question(struct bytes input);
void fuzz_frame_rules(struct bytes input);
