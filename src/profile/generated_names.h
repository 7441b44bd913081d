/* Names generated code by time: one address may be several functions in the course of a run. */
#pragma once

#include "result/recording.h"

/* Moves each sample with generated code in its stack to nodes whose locations have labels. */
void label_generated_code(struct recording *recording);
