/* In place of picolibc's, which takes the end of the input for the byte 255. */

#include <stdio.h>
#include <unistd.h>

__attribute__((weak)) int sys_semihost_getc(FILE* file) {
  (void)file;
  unsigned char letter;
  return read(0, &letter, 1) == 1 ? letter : _FDEV_EOF;
}
