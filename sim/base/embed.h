/* Text files compiled into the program, so that it needs none beside it. */
#ifndef SIM_BASE_EMBED_H
#define SIM_BASE_EMBED_H

/*
 * Defines `const char name[]` as the file at `path`, from the root of the repository, and a NUL.
 * The compiler does not see the file, so a make rule must say that the object depends on it.
 */
#define EMBED_FILE(name, path)                                                                     \
  __asm__(".pushsection .rodata\n" #name ":\n"                                                     \
          ".incbin \"" path "\"\n"                                                                 \
          ".byte 0\n"                                                                              \
          ".popsection");                                                                          \
  extern const char(name)[] __attribute__((visibility("hidden")))

#endif
