/* The tests' program. `probe ACT [ARGUMENT [ARGUMENT]]` exits with 0 if the act worked, and else with 1. */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MIB (1 << 20)
#define ACT(name, worked) if (!strcmp(act, name)) return (worked) ? 0 : (perror(name), 1)

static const char *a, *b;
static int n, m;

/* Bounded, so that a test which fails leaves nothing for long. */
static int rest(void) { return sleep(100) == 0; }

static int ready(void) { return puts("ready") >= 0 && !fflush(stdout); }

static int spin(void) {
    for (time_t end = time(NULL) + 100; time(NULL) < end;) {}
    return 1;
}

static int loopback(int type, int port, int (*use)(int, const struct sockaddr *, socklen_t)) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, type, 0);
    return use(fd, (struct sockaddr *)&address, sizeof address) ? -1 : fd;
}

/* An abstract name starts at 1. */
static int connect_unix(int start) {
    struct sockaddr_un address = {AF_UNIX, {0}};
    strcpy(address.sun_path + start, a);
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + start + strlen(a);
    return !connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, length);
}

static int fill(int fd, int mebibytes) {
    static char block[MIB];
    while (mebibytes--)
        if (write(fd, block, MIB) != MIB) return 0;
    return 1;
}

static int fill_files(const char *folder, int count, int unnamed) {
    if (chdir(folder)) return 0;
    for (char name[16]; count--;) {
        sprintf(name, "%d", count);
        int fd = open(name, O_WRONLY | O_CREAT, 0600);
        if ((unnamed && unlink(name)) || !fill(fd, 1)) return 0;
    }
    return 1;
}

static int nest(int depth) {
    if (chdir(getenv("TMPDIR"))) return 0;
    while (depth--)
        if (mkdir("0", 0700) || chdir("0")) return 0;
    return 1;
}

/* Pages that become read-only no longer count towards RLIMIT_DATA. */
static int hoard(int mebibytes) {
    while (mebibytes--) {
        char *block = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED) return 0;
        mprotect(memset(block, 1, MIB), MIB, PROT_READ);
    }
    return 1;
}

static int hoard_and_rest(void) { return hoard(m) && rest(); }

static int nothing(void) { return 1; }

static void *in_thread(void *work) {
    ((int (*)(void))work)();
    return NULL;
}

/* Each that has started is a dot on standard output. */
static int threads(int count, int (*work)(void), int one_by_one) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (pthread_t thread; count--;)
        if (pthread_create(&thread, &small, in_thread, (void *)work) || write(1, ".", 1) != 1 || (one_by_one && pthread_join(thread, NULL)))
            return 0;
    return 1;
}

static int children(int count, int (*work)(void)) {
    while (count--) {
        int child = fork();
        if (!child) _exit(!work());
        if (child < 0 || write(1, ".", 1) != 1) return 0;
    }
    return 1;
}

static int break_away(void) {
    setsid();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, 0);
    for (int signal_number = 1; signal_number < 32; signal_number++) signal(signal_number, SIG_IGN);
    return rest();
}

static int child_leaves_group(void) {
    int status;
    if (!fork()) _exit(setsid() < 0 && setpgid(0, 0) < 0);
    return wait(&status) > 0 && status == 0;
}

static int keep_cores(void) {
    cpu_set_t cores;
    return !sched_getaffinity(0, sizeof cores, &cores) && !sched_setaffinity(n, sizeof cores, &cores);
}

static int list_descriptors(void) {
    struct stat facts;
    for (int fd = 0; fd < 1024; fd++)
        if (!fstat(fd, &facts)) printf("%d%s ", fd, isatty(fd) ? "-terminal" : S_ISSOCK(facts.st_mode) ? "-socket" : "");
    return 1;
}

static int no_signal_is_held(void) {
    sigset_t blocked;
    struct sigaction action;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++)
        if (sigismember(&blocked, number) || (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL)) return 0;
    return 1;
}

int main(int count, char **arguments) {
    const char *act = arguments[1], *scratch = getenv("TMPDIR");
    a = count > 2 ? arguments[2] : "";
    b = count > 3 ? arguments[3] : "";
    n = atoi(a);
    m = atoi(b);
    char byte;

    ACT("read", read(open(a, O_RDONLY), &byte, 1) == 1);
    ACT("list", opendir(a));
    ACT("write", write(open(a, O_WRONLY | O_NONBLOCK), "!", 1) == 1);
    ACT("create", open(a, O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0);
    ACT("create-setuid", open(a, O_WRONLY | O_CREAT | O_EXCL, 04700) >= 0);
    ACT("mkdir", !mkdir(a, 0700));
    ACT("mkdir-closed", !mkdir(a, 0300));
    ACT("mkfifo", !mkfifo(a, 0600));
    ACT("remove", !unlink(a));
    ACT("rename", !rename(a, b));
    ACT("link", !link(a, b));
    ACT("symlink", !symlink(a, b));
    ACT("chmod", !chmod(a, 0666));
    ACT("fchmod", !fchmod(open(a, O_RDONLY), 0666));
    ACT("chown", !chown(a, getuid(), getgid()));
    ACT("touch", !utimensat(AT_FDCWD, a, NULL, 0));
    ACT("futimens", !futimens(open(a, O_RDONLY), NULL));
    ACT("setxattr", !setxattr(a, "system.posix_acl_access", "\2\0\0\0", 4, 0));
    ACT("truncate", !truncate(a, 0));
    ACT("open-truncating", open(a, O_RDONLY | O_TRUNC) >= 0);
    ACT("execute", !execl(a, a, "exit", "0", NULL));

    ACT("tcp", loopback(SOCK_STREAM, n, (void *)connect) >= 0);
    ACT("tcp-listen", !listen(loopback(SOCK_STREAM, 0, (void *)bind), 1) && socket(AF_INET, SOCK_STREAM, 0) >= 0);
    ACT("udp", write(loopback(SOCK_DGRAM, n, (void *)connect), "!", 1) == 1);
    ACT("unix", connect_unix(0));
    ACT("unix-abstract", connect_unix(1));

    ACT("signal", !kill(n, SIGUSR1));
    ACT("signal-thread", !syscall(SYS_tgkill, n, n, SIGUSR1));
    ACT("signal-by-descriptor", !fcntl(1, F_SETOWN, n));
    ACT("trace", !ptrace(PTRACE_SEIZE, n, 0, 0));
    ACT("renice", !setpriority(PRIO_PROCESS, n, 19));
    ACT("prlimit", !prlimit(n, RLIMIT_NOFILE, &(struct rlimit){8, 8}, NULL));
    ACT("affinity", keep_cores());
    ACT("leave-group", child_leaves_group());
    ACT("share-memory", mmap(NULL, MIB, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    ACT("memory-file", memfd_create("probe", 0) >= 0);

    ACT("rest", ready() && rest());
    ACT("spin", children(n, spin) && spin());
    ACT("allocate", mmap(NULL, (size_t)n * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    ACT("hoard", children(n, hoard_and_rest) && hoard_and_rest());
    ACT("hoard-briefly", hoard(n));
    ACT("hoard-without-first-thread", threads(1, hoard_and_rest, 0) && (pthread_exit(NULL), 1));
    ACT("print", fill(1, n) && fill(2, m));
    ACT("fill", fill(open(a, O_WRONLY | O_CREAT, 0600), m));
    ACT("fill-folder", fill_files(a, m, 0));
    ACT("fill-scratch", fill_files(scratch, n, 0));
    ACT("fill-scratch-unnamed", fill_files(scratch, n, 1) && rest());
    ACT("nest", nest(n));
    ACT("threads", threads(n, rest, 0) && rest());
    ACT("threads-in-turn", threads(n, nothing, 1));
    ACT("children", children(n, rest) && rest());
    ACT("zombies", children(n, nothing) && rest());
    ACT("fork", children(1, nothing));
    ACT("leave-children", children(3, break_away));
    ACT("rest-with-children", children(3, break_away) && ready() && break_away());

    ACT("descriptors", list_descriptors());
    ACT("signals", no_signal_is_held());
    ACT("seek", lseek(0, n, SEEK_SET) == n && read(0, &byte, 1) == 1 && putchar(byte));
    ACT("abort", (abort(), 0));
    ACT("exit", (exit(n), 0));
    /* Another process may trace this one, whatever the host's Yama setting. */
    ACT("victim", (prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY), signal(SIGUSR1, SIG_IGN), ready() && rest()));
    return 2;
}
