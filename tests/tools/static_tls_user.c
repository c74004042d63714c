// Does not even load unless the launcher has reserved room for its library's thread-local storage.
int count_calls(void);

int main(void) {
    return count_calls() == 1 ? 0 : 1;
}
