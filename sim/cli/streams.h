/* Standard input, output and error, however the caller left them. */
#ifndef SIM_CLI_STREAMS_H
#define SIM_CLI_STREAMS_H

#include <stdbool.h>

/*
 * Call it before any file is opened. No file then takes the place of a closed stream, and neither
 * a reader that leaves nor a limit on file size ends the process before its reports are written.
 */
void streams_prepare(void);

/* Flushes standard output. False if some of it was lost, unless its reader left, as `head` does. */
bool streams_finish(void);

#endif
