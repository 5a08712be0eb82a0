/*
 * Sets a handle's options, and remembers the first that libcurl refused. Builds of libcurl differ
 * in what they can do, and a request must never leave without its authority or its credentials.
 */
#ifndef API_HTTP_CURL_SETUP_H
#define API_HTTP_CURL_SETUP_H

#include <curl/curl.h>

#include "core/base/error.h"

#if !CURL_AT_LEAST_VERSION(7, 80, 0)
#error "rolltop needs libcurl 7.80 or later"
#endif

/* Start from { easy }. */
struct curl_setup {
    CURL *easy;
    const char *refused; /* or NULL */
    CURLcode code;
};

/* The only way in which an option is set; `make lint` checks that. */
#define CURL_SET(setup, option, value)                                                             \
    curl_setup_note(setup, #option, curl_easy_setopt((setup)->easy, option, value))
void curl_setup_note(struct curl_setup *setup, const char *what, CURLcode code);
/* Fails if anything was refused. The handle must then not be used. */
bool curl_setup_check(const struct curl_setup *setup, struct error *err);

#endif
