#!/bin/sh
# fuzz_schedule.sh FOLDER: fills the folder with first inputs for fuzz_schedule.c, and writes a
# dictionary.
set -eu
printf %s 'v1-0,a#1:3,a#2@2,a#2:2,+1,+2,b%20c' >"$1/plain"
printf %s 'v1-0,a#1:2,a#2:2,a#1@lost,+1@again,a#2@abort,+2@crash,...' >"$1/faults"
printf '"%s"\n' ',a#1' ',a#2' ',b%20c' ',+1' ',+2' ',...' @2 @abort @lost @crash @again :2 >"$1.dict"
