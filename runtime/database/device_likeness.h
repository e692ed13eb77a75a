/* How alike two OpenCL devices are, by their names alone. It is C99, since an exported header has
 * this same text.
 *
 * A name is read as words and numbers: "Mali-G78 r1p1" is mali g 78 r 1 p 1. Devices of one maker
 * are the more alike the more of those they begin with, which gives the same GPU, then its family,
 * then its vendor. Where they part at a number, the nearer is better. */
#ifndef LWSTUNE_DEVICE_LIKENESS_1
#define LWSTUNE_DEVICE_LIKENESS_1
/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char* text;
  size_t length; /* 0 at the name's end */
} lwt_word;

/* 1 for a digit, 2 for a letter. */
static inline int lwt_kind_of(char c) {
  if (c >= '0' && c <= '9') return 1;
  return ((c | 32) >= 'a' && (c | 32) <= 'z') || (c & 128) != 0 ? 2 : 0;
}

static inline lwt_word lwt_word_after(lwt_word last) {
  lwt_word word = {last.text + last.length, 0};
  while (*word.text != 0 && lwt_kind_of(*word.text) == 0) ++word.text;
  while (*word.text != 0 && lwt_kind_of(word.text[word.length]) == lwt_kind_of(*word.text))
    ++word.length;
  return word;
}

static inline int lwt_same_word(lwt_word a, lwt_word b) {
  size_t i = 0;
  if (a.length != b.length) return 0;
  while (i < a.length && (a.text[i] | 32) == (b.text[i] | 32)) ++i;
  return i == a.length && i > 0;
}

/* Without the words that only name a maker or a brand, which drivers give or leave out. */
typedef struct {
  int maker; /* 0 if it is not known */
  lwt_word first;
} lwt_name;

static inline lwt_name lwt_name_of(const char* text) {
  /* Each follows its maker's number. A 0 is for no one maker. */
  const char* brands =
      "0 r 0 tm 1 nvidia 1 geforce 1 tesla 1 quadro 2 arm 2 mali 2 immortalis 3 qualcomm 3 adreno "
      "4 amd 4 radeon 4 gfx 5 intel 6 powervr 7 pthread 7 cpu";
  lwt_word brand = {brands, 0};
  lwt_name name = {0, {text, 0}};
  name.first = lwt_word_after(name.first);
  for (brand = lwt_word_after(brand); brand.length > 0; brand = lwt_word_after(brand)) {
    const int number = *brand.text - '0';
    brand = lwt_word_after(brand);
    if (!lwt_same_word(brand, name.first) || (number == 0 && name.maker == 0)) continue;
    if (name.maker == 0) name.maker = number;
    name.first = lwt_word_after(name.first);
    brand.text = brands;
    brand.length = 0;
  }
  return name;
}

static inline int64_t lwt_number_in(lwt_word word) {
  int64_t number = 0;
  size_t i = 0;
  for (; i < word.length && i < 6; ++i) number = number * 10 + (word.text[i] - '0');
  return number;
}

/* The larger, the more alike. 0 for devices that have nothing in common. */
static inline int64_t lwt_likeness(lwt_name one, lwt_name other) {
  const int64_t per_word = 2000000;
  lwt_word a = one.first, b = other.first;
  int64_t likeness = one.maker != 0 ? per_word : 0;
  if (one.maker != other.maker) return 0;
  for (; lwt_same_word(a, b); a = lwt_word_after(a), b = lwt_word_after(b)) likeness += per_word;
  if (likeness == 0) return 0;
  if (a.length == 0 && b.length == 0) return likeness + per_word - 1;
  if (lwt_kind_of(*a.text) == 1 && lwt_kind_of(*b.text) == 1) {
    const int64_t gap = lwt_number_in(a) - lwt_number_in(b);
    return likeness + per_word / 2 - (gap < 0 ? -gap : gap);
  }
  return likeness;
}
/* NOLINTEND(modernize-*) */
#endif
