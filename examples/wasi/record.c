/* A record is a 32-bit length and that many bytes of name. This parser pads the name to the
 * length that it declares, and believes it: a buffer overflow, on purpose. */

#include <stdint.h>
#include <stdio.h>

int main(void) {
    static char name[16];
    uint32_t length;
    if (fread(&length, sizeof length, 1, stdin) != 1) {
        fputs("the record has no length\n", stderr);
        return 1;
    }
    volatile char *volatile end = name;
    for (uint32_t i = length; i > 0; i--) end[i - 1] = ' ';
    fread(name, 1, length, stdin);
    fwrite(name, 1, length, stdout);
    return 0;
}
