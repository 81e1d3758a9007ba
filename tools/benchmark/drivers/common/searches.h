/* The C driver's commands that search. */
#pragma once

void run_answer(char **spellings);
void run_search(char **arguments);
void run_search_for(char **arguments);
void run_await(char **arguments);
