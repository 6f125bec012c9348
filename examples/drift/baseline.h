/* nnffi declarations, format 1 */
struct lamp_api;
struct lamp_options;
struct lamp_options {
    int brightness;
};
struct lamp_api {
    int (*turn_on)(const struct lamp_options *options);
    int (*turn_off)(void);
};
const struct lamp_api *lamp_get_api(void);
#define LAMP_VERSION 1
