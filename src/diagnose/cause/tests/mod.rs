mod inputs;
mod many;
mod sources;
mod world;
