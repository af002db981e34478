#!/bin/sh
# Writes a start-up for fuzz_protocol.c into the folder $1, and a dictionary beside it.
set -eu
printf '\0\0\0\10\4\322\26\57\0\0\0\41\0\3\0\0user\0u\0options\0-c a.b=c\0\0Q\0\0\0\15SELECT 1\0' >"$1/start-up"
printf '"%s"\n' BEGIN COMMIT ROLLBACK SAVEPOINT DEALLOCATE DISCARD SHOW intervalstyle iso_8601 \
  '\xff\xff\xff\xff' '\x7f\xff\xff\xff' 'S\x00\x00\x00\x04' 'H\x00\x00\x00\x04' 'X\x00\x00\x00\x04' >"$1.dict"
