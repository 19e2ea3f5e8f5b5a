/* Does what its first argument says. `scripts/check-wasm` builds it. */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wasi/api.h>

extern char **environ;

/* It keeps nothing in the module's own memory, whose stack would run out first. */
static int descend(int depth) {
    return depth == 0 ? 0 : descend(depth + 1) / (descend(depth + 2) | 1) + 1;
}

static long long nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv) {
    static char buffer[100000];
    const char *act = argv[1];
    if (!strcmp(act, "copy")) {
        for (size_t count; (count = fread(buffer, 1, sizeof buffer, stdin));) fwrite(buffer, 1, count, stdout);
    } else if (!strcmp(act, "tail")) {
        struct stat status;
        fstat(0, &status);
        fseek(stdin, -3, SEEK_END);
        long place = ftell(stdin);
        printf("%lld %ld %s", (long long)status.st_size, place, fgets(buffer, 9, stdin));
    } else if (!strcmp(act, "echo")) {
        for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
        for (char **variable = environ; *variable; variable++) printf("%s", *variable);
    } else if (!strcmp(act, "open")) {
        __wasi_fd_t opened;
        printf("%d %d", fopen(argv[2], "r") != NULL, __wasi_path_open(3, 0, argv[2], 0, 2, 0, 0, &opened));
        for (int other = 3; other < 64; other++)
            if (read(other, buffer, 1) != -1 || write(other, "x", 1) != -1) printf(" %d is open", other);
    } else if (!strcmp(act, "point-outside")) {
        __wasi_size_t count;
        __wasi_ciovec_t vector = {(const uint8_t *)0xfffffff0, 64};
        printf("%d ", __wasi_fd_write(1, &vector, 1, &count));
        printf("%d ", __wasi_fd_read(0, (const __wasi_iovec_t *)0xfffffffc, 1, &count));
        printf("%d", __wasi_random_get((uint8_t *)buffer, 0xffffffff));
    } else if (!strcmp(act, "random")) {
        getentropy(buffer, 16);
        fwrite(buffer, 1, 16, stdout);
    } else if (!strcmp(act, "sleep")) {
        long long start = nanoseconds(CLOCK_MONOTONIC);
        usleep(20000);
        printf("%d %lld", nanoseconds(CLOCK_MONOTONIC) - start >= 20000000, nanoseconds(CLOCK_REALTIME) / 1000000000);
    } else if (!strcmp(act, "fail")) {
        for (int i = 0; i < 20000; i++) fputs("a complaint\n", stderr);
        fputs("the \033[31mlast straw\n", stderr);
        exit(7);
    } else if (!strcmp(act, "allocate")) {
        for (int i = 0; i < atoi(argv[2]); i++) {
            char *volatile block = malloc(1 << 20);
            block[(1 << 20) - 1] = 1;
        }
    } else if (!strcmp(act, "flood")) {
        for (;;) fwrite(buffer, 1, sizeof buffer, stdout);
    } else if (!strcmp(act, "spin")) {
        for (volatile int forever = 1; forever;) {}
    } else if (!strcmp(act, "write-wildly")) {
        *(volatile int *)0x7ffffff0 = 1;
    } else if (!strcmp(act, "recurse")) {
        return descend(argc);
    } else if (!strcmp(act, "divide")) {
        return 1000 / (argc - 2);
    } else {
        abort();
    }
    return 0;
}
