// Imported once, to prove that this version of Node lets the worker see which modules are loaded.
export {};
