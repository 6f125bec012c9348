/* The next release of an imaginary library. From this folder:
 *     nnffi drift baseline.h lamp.h --used-by binding.py
 */
#define LAMP_VERSION 2

struct lamp_options {
    int brightness;
    int warmth; /* Breaking: an old caller allocates too little. */
};

struct lamp_api {
    int (*turn_on)(const struct lamp_options *options);
    int (*turn_off)(void);
    int (*blink)(int times); /* Compatible: the library owns this table. */
};

const struct lamp_api *lamp_get_api(void);
