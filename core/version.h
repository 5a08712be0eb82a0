#ifndef CORE_VERSION_H
#define CORE_VERSION_H

#define ROLLTOP_VERSION "1.0.0"

#endif
