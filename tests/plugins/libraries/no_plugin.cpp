// A shared object that registers nothing.
