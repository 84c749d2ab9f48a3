/* Preloaded in place of a DNS server for names that end in .test. Each is a file in the folder
 * $SLOW_NAMES with the milliseconds that a lookup takes, and the address unless it is to fail. */
#include <dlfcn.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int lookup_fn(const char *, const char *, const struct addrinfo *, struct addrinfo **);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *hints,
                                                       struct addrinfo **found) {
    lookup_fn *real = (lookup_fn *)dlsym(RTLD_NEXT, "getaddrinfo");
    const char *ending = name ? strrchr(name, '.') : NULL;
    if (!ending || strcmp(ending, ".test") != 0)
        return real(name, service, hints, found);
    char path[PATH_MAX], line[64] = "", *address;
    snprintf(path, sizeof path, "%s/%s", getenv("SLOW_NAMES"), name);
    FILE *file = fopen(path, "re");
    if (!file)
        return EAI_NONAME;
    const char *text = fgets(line, sizeof line, file);
    (void)fclose(file);
    usleep((useconds_t)strtoul(text ? text : "", &address, 10) * 1000);
    return *address == ' ' ? real(address + 1, service, hints, found) : EAI_AGAIN;
}
