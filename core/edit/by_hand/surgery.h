#pragma once

#include "core/edit/surgery.h"
