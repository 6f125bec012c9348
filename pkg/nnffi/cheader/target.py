"""The platform that headers are read for: gcc on this machine's 64-bit Linux ABI.

No system header is ever opened, so a result does not depend on what is installed. The standard
types and macros that library headers lean on are stated here instead.
"""

import errno
import platform

ARM = platform.machine() in ("aarch64", "arm64")
POINTER_SIZE = 8
BIGGEST_ALIGNMENT = 16

_SIGNED = {"short": 2, "int": 4, "long": 8, "long long": 8, "__int128": 16}
INTEGER_SIZES = {
    **dict.fromkeys(("_Bool", "char", "signed char", "unsigned char"), 1),
    **_SIGNED,
    **{f"unsigned {name}": size for name, size in _SIGNED.items()},
}
FLOAT_SIZES = {"_Float16": 2, "float": 4, "double": 8, "long double": 16}


def is_unsigned(primitive: str) -> bool:
    return primitive.startswith(("unsigned", "_Bool")) or (ARM and primitive == "char")


def integer_of(size: int, unsigned: bool) -> str:
    name = {1: "char", 2: "short", 4: "int", 8: "long", 16: "__int128"}[size]
    return f"unsigned {name}" if unsigned else "signed char" if size == 1 else name


_INTEGER_TYPEDEFS = {
    "signed char": "int8_t int_least8_t int_fast8_t",
    "unsigned char": "uint8_t uint_least8_t uint_fast8_t u_char u_int8_t",
    "short": "int16_t int_least16_t",
    "unsigned short": "uint16_t uint_least16_t char16_t u_short u_int16_t sa_family_t in_port_t",
    "int": "int32_t int_least32_t pid_t key_t clockid_t pthread_once_t sig_atomic_t",
    "unsigned int": "uint32_t uint_least32_t char32_t wint_t u_int u_int32_t uid_t gid_t id_t "
    "mode_t socklen_t useconds_t in_addr_t pthread_key_t",
    "long": "int64_t int_least64_t int_fast16_t int_fast32_t int_fast64_t intptr_t intmax_t "
    "ptrdiff_t ssize_t off_t off64_t time_t clock_t suseconds_t blkcnt_t",
    "unsigned long": "uint64_t uint_least64_t uint_fast16_t uint_fast32_t uint_fast64_t "
    "uintptr_t uintmax_t size_t u_long u_int64_t dev_t ino_t nfds_t pthread_t",
}


def _storage(name: str, longs: int) -> str:
    return f"typedef struct {{ long opaque[{longs}]; }} {name};"


STANDARD_TYPES = {
    **{
        name: f"typedef {primitive} {name};"
        for primitive, names in _INTEGER_TYPEDEFS.items()
        for name in names.split()
    },
    "wchar_t": f"typedef {'unsigned int' if ARM else 'int'} wchar_t;",
    "FILE": "typedef struct _IO_FILE FILE;",
    "iconv_t": "typedef void *iconv_t;",
    "DIR": "typedef struct __dirstream DIR;",
    "va_list": _storage("va_list", 4) if ARM else _storage("va_list[1]", 3),
    "jmp_buf": _storage("jmp_buf[1]", 39 if ARM else 25),
    "sigjmp_buf": _storage("sigjmp_buf[1]", 39 if ARM else 25),
    "max_align_t": "typedef struct { long double opaque[2]; } max_align_t;",
    "fd_set": _storage("fd_set", 16),
    "fpos_t": _storage("fpos_t", 2),
    "sigset_t": _storage("sigset_t", 16),
    "pthread_mutex_t": _storage("pthread_mutex_t", 6 if ARM else 5),
    "pthread_cond_t": _storage("pthread_cond_t", 6),
    "pthread_rwlock_t": _storage("pthread_rwlock_t", 7),
    "pthread_attr_t": _storage("pthread_attr_t", 8 if ARM else 7),
    "pthread_barrier_t": _storage("pthread_barrier_t", 4),
    "sem_t": _storage("sem_t", 4),
    "struct tm": "struct tm { long opaque[7]; };",
    "struct stat": f"struct stat {{ long opaque[{16 if ARM else 18}]; }};",
    "struct termios": "struct termios { int opaque[15]; };",
    "struct in_addr": "struct in_addr { unsigned int s_addr; };",
    "struct in6_addr": "struct in6_addr { int opaque[4]; };",
    "struct sockaddr_in": "struct sockaddr_in { int opaque[4]; };",
    "struct sockaddr_in6": "struct sockaddr_in6 { int opaque[7]; };",
    "struct timeval": "struct timeval { long tv_sec; long tv_usec; };",
    "struct timespec": "struct timespec { long tv_sec; long tv_nsec; };",
    "struct iovec": "struct iovec { void *iov_base; unsigned long iov_len; };",
    "struct sockaddr": "struct sockaddr { unsigned short sa_family; char sa_data[14]; };",
    "struct sockaddr_storage": "struct sockaddr_storage { long opaque[16]; };",
}

STANDARD_HEADERS = frozenset(
    f"{name}.h"
    for name in """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal
    stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads
    time uchar wchar wctype alloca dirent dlfcn endian fcntl features malloc memory netdb poll
    pthread sched semaphore strings unistd arpa/inet netinet/in netinet/tcp sys/cdefs sys/ioctl
    sys/mman sys/param sys/select sys/socket sys/stat sys/time sys/types sys/uio sys/un
    grp iconv libgen net/if pwd syslog termios utime sys/file sys/poll sys/resource sys/wait
    """.split()
)

PREDEFINED = f"""
#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_VERSION__ 201710L
#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __ELF__ 1
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __unix 1
#define __LP64__ 1
#define _LP64 1
#define {"__aarch64__" if ARM else "__x86_64__"} 1
#define {"__CHAR_UNSIGNED__" if ARM else "__amd64__"} 1
#define __CHAR_BIT__ 8
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_INT128__ 16
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_SIZE_T__ 8
#define __SIZE_TYPE__ size_t
#define __PTRDIFF_TYPE__ ptrdiff_t
#define __BIGGEST_ALIGNMENT__ {BIGGEST_ALIGNMENT}
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ 1234
#define __has_attribute(name) 1
#define __has_include(name) 0
#define __builtin_offsetof offsetof
#define __builtin_va_list va_list
#define __int8 char
#define __int16 short
#define __int32 int
#define __int64 long long
#define __int128_t __int128
#define __uint128_t unsigned __int128
"""


def _limits(prefix: str, bits: int, unsigned: str) -> str:
    long = "L" if bits == 64 else ""
    top = f"{2 ** (bits - 1) - 1}{long}"
    return (
        f"#define {prefix}_MAX {top}\n#define {prefix}_MIN (-{top} - 1)\n"
        f"#define {unsigned}_MAX {2**bits - 1}{'U' if bits >= 32 else ''}{long}\n"
    )


STANDARD_MACROS = (
    "".join(_limits(f"INT{bits}", bits, f"UINT{bits}") for bits in (8, 16, 32, 64))
    + _limits("SCHAR", 8, "UCHAR")
    + _limits("SHRT", 16, "USHRT")
    + _limits("INT", 32, "UINT")
    + "".join(_limits(name, 64, f"U{name}") for name in ("LONG", "LLONG", "INTPTR", "INTMAX"))
    + _limits("SSIZE", 64, "SIZE")
    + _limits("PTRDIFF", 64, "SIZE")
    + "".join(f"#define {name}_C(n) n\n" for name in ("INT8", "UINT8", "INT16", "UINT16", "INT32"))
    + """
#define UINT32_C(n) n ## U
#define INT64_C(n) n ## L
#define UINT64_C(n) n ## UL
#define CHAR_BIT 8
#define PATH_MAX 4096
#define NULL ((void *)0)
#define __GLIBC__ 2
#define __GLIBC_MINOR__ 36
#define __GLIBC_PREREQ(major, minor) (((major) << 16) + (minor) <= (2 << 16) + 36)
#define __WORDSIZE 64
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER 1234
#define __BEGIN_DECLS
#define __END_DECLS
#define __THROW
"""
)

_SEEK = "#define SEEK_SET 0\n#define SEEK_CUR 1\n#define SEEK_END 2\n"
HEADER_MACROS = {
    "stdio.h": _SEEK + "#define EOF (-1)\n#define BUFSIZ 8192\n#define FILENAME_MAX 4096\n",
    "unistd.h": _SEEK,
    "errno.h": "".join(
        f"#define {name} {n}\n" for name, n in vars(errno).items() if name[0] == "E"
    ),
    "stdbool.h": "#define bool _Bool\n#define true 1\n#define false 0\n",
    "complex.h": "#define complex _Complex\n",
    "stdnoreturn.h": "#define noreturn _Noreturn\n",
}
