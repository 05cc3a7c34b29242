/* Linked into every release binary, which holds its own glibc.
 *
 * Left alone, that glibc would load the modules that the machine's nsswitch.conf names. They are built for the
 * machine's glibc, and can crash a program that has another. These two sources are built in. */
#include <nss.h>

__attribute__((constructor)) static void use_built_in_lookups(void) {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
}
