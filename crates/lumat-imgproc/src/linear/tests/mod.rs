mod known;
mod naive;
