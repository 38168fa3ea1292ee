mod inputs;
mod sources;
mod world;
