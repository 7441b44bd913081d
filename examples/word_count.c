/* Counts words, slowly. A profile shows why: the table has too few buckets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUCKETS
#define BUCKETS 64
#endif
#define WORDS 600000

struct entry {
    struct entry *next;
    long count;
    char word[16];
};

static struct entry *buckets[BUCKETS];

static unsigned hash(const char *word)
{
    unsigned value = 0;
    while (*word)
        value = value * 31 + (unsigned char)*word++;
    return value;
}

static struct entry *find(struct entry *chain, const char *word)
{
    while (chain && strcmp(chain->word, word) != 0)
        chain = chain->next;
    return chain;
}

static void count_word(const char *word)
{
    struct entry **bucket = &buckets[hash(word) % BUCKETS], *entry = find(*bucket, word);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        snprintf(entry->word, sizeof entry->word, "%s", word);
        entry->next = *bucket;
        *bucket = entry;
    }
    entry->count++;
}

int main(void)
{
    char word[16];
    for (long i = 0; i < WORDS; i++) {
        snprintf(word, sizeof word, "word%ld", i * 7919 % 20011);
        count_word(word);
    }
    printf("\"%s\" came %ld times.\n", word, find(buckets[hash(word) % BUCKETS], word)->count);
    return 0;
}
