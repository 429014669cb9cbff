/* Completion for every shell, so that their scripts need not know any verb. */
#pragma once

#define COMPLETE_OPTION "--complete"

/*
 * WORDS is a command line up to and including the word being typed. Prints a line for each candidate:
 * the word, a tab, and what it means.
 */
int complete(int count, char **words);
