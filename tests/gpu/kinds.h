#pragma once

#include "check.h"

#define DRIVER(call) CHECK_EQ(call, 0)

typedef enum { PAGEABLE, PINNED, MANAGED, POOLED, DEVICE, KINDS } Kind;
