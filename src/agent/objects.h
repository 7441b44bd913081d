/* Tells the collector which files the loader has mapped. */
#pragma once

#include "base/common.h"

/* The collector's idea of them is out of date. */
extern _Atomic bool objects_are_lost;

/* Does nothing if they are as last reported. It takes the loader's lock. */
void objects_report(void);
