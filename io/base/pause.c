#include "io/base/pause.h"

void (*pause_hook)(enum pause_point point);
