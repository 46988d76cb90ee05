//! Which networks run, and in what order.

use std::path::{Path, PathBuf};

use lumat_core::{Result, ensure, invalid};

use super::{UpscaleAlpha, UpscaleEvent, UpscaleMode, UpscaleOptions};
use crate::model::{self, Folder, Model, Role};
use crate::network::Growth;

const USUAL_FOLDERS: [&str; 2] = ["models", "models_rgb"];

/// One run of a network over the whole picture.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    /// Its place among the models.
    pub(super) model: usize,
    pub(super) growth: Growth,
}

#[derive(Default)]
pub(super) struct Recipe {
    pub(super) models: Vec<Model>,
    pub(super) files: Vec<PathBuf>,
    pub(super) passes: Vec<Pass>,
    /// They enlarge as much as the others, if there are any.
    pub(super) alpha_passes: Vec<Pass>,
}

/// The models that a job takes from a collection.
struct Roles {
    denoiser: Option<Role>,
    scaler: Option<Role>,
}

impl Roles {
    /// The error is a role that is missing.
    fn among(options: &UpscaleOptions, has: &dyn Fn(Role) -> bool) -> Result<Self, Role> {
        let (ratio, level) = (options.ratio(), options.denoising());
        let first_of =
            |roles: &[Role], usual| roles.iter().copied().find(|&role| has(role)).ok_or(usual);
        let denoiser = level.map(|level| {
            let (alone, both) = (Role::Noise(level), Role::NoiseScale(level));
            first_of(&if ratio > 1.0 { [both, alone] } else { [alone, both] }, alone)
        });
        let denoiser = denoiser.transpose()?;
        let both = denoiser.filter(|role| matches!(role, Role::NoiseScale(_)));
        let is_done = both.is_some() && ratio <= 2.0 && options.alpha != UpscaleAlpha::Model;
        let scaler = first_of(&[Role::Scale, both.unwrap_or(Role::Scale)], Role::Scale);
        Ok(Self { denoiser, scaler: (ratio > 1.0 && !is_done).then_some(scaler).transpose()? })
    }

    fn in_folder(options: &UpscaleOptions, folder: &Folder) -> Result<Self, Role> {
        Self::among(options, &|role| folder.has(role))
    }
}

impl Recipe {
    /// Finds and loads the models.
    pub(super) fn new(
        options: &UpscaleOptions,
        observer: &dyn Fn(UpscaleEvent<'_>),
    ) -> Result<Self> {
        if let Some(path) = &options.model {
            let model = model::load(path)?;
            let only_denoises =
                matches!(Role::of(path), Some(Role::Noise(_))) && model.stride() == 1;
            ensure!(
                !only_denoises || options.ratio() <= 1.0,
                "{} only denoises; set the mode to noise, or give its folder as the model folder",
                path.display()
            );
            ensure!(
                Role::of(path) != Some(Role::Scale) || options.mode != UpscaleMode::Noise,
                "{} only enlarges; give a model for noise, or set the mode to scale",
                path.display()
            );
            return Ok(Self { files: vec![path.clone()], ..Self::of_one(options, model) });
        }
        if let Some(path) = &options.model_dir {
            let folder = Folder::read(path)?;
            let roles = Roles::in_folder(options, &folder).map_err(|role| {
                let (path, listing) = (path.display(), folder.listing());
                let can_scale = role != Role::Scale && folder.has(Role::Scale);
                let hint = if can_scale { "; the mode `scale` needs no denoiser" } else { "" };
                invalid!(
                    "{path} has no {role} as .json, .param or .safetensors; it has {listing}{hint}"
                )
            })?;
            return Self::of_roles(options, &roles, &|role| folder.file(role));
        }
        for name in USUAL_FOLDERS {
            let Ok(folder) = Folder::read(Path::new(name)) else { continue };
            match Roles::in_folder(options, &folder) {
                Ok(roles) => return Self::of_roles(options, &roles, &|role| folder.file(role)),
                Err(role) => observer(UpscaleEvent::PassedOver(&format!("./{name} has no {role}"))),
            }
        }
        let roles = Roles::among(options, &|role| !matches!(role, Role::Noise(_)));
        let roles = roles.map_err(|role| invalid!("there is no official {role}"))?;
        Self::of_roles(options, &roles, &|role| {
            model::fetch(role, &|url| observer(UpscaleEvent::Downloading(url)))
        })
    }

    pub(super) fn of_one(options: &UpscaleOptions, model: Model) -> Self {
        let mut recipe = Self { models: vec![model], ..Self::default() };
        if options.ratio() <= 1.0 && options.denoising().is_some() {
            recipe.passes.push(recipe.pass(0, false));
        }
        recipe.enlarge(options, 0);
        recipe
    }

    fn of_roles(
        options: &UpscaleOptions,
        roles: &Roles,
        find: &dyn Fn(Role) -> Result<PathBuf>,
    ) -> Result<Self> {
        let mut recipe = Self::default();
        for role in roles
            .denoiser
            .into_iter()
            .chain(roles.scaler.filter(|_| roles.scaler != roles.denoiser))
        {
            let path = find(role)?;
            recipe.models.push(model::load(&path)?);
            recipe.files.push(path);
        }
        if let [first, second] = &recipe.models[..] {
            ensure!(
                first.colors() == second.colors(),
                "one of {} and {} is for luma and the other for RGB",
                recipe.files[0].display(),
                recipe.files[1].display()
            );
        }
        if let Some(role) = roles.denoiser {
            recipe.passes.push(recipe.pass(0, matches!(role, Role::NoiseScale(_))));
        }
        if roles.scaler.is_some() {
            recipe.enlarge(options, recipe.models.len() - 1);
        }
        Ok(recipe)
    }

    /// An upconv_7 doubles either way.
    fn pass(&self, model: usize, doubles: bool) -> Pass {
        let stride = self.models[model].stride();
        Pass { model, growth: Growth { zoom: if doubles { 2 / stride } else { 1 }, stride } }
    }

    /// Adds doublings by this model, until they reach the ratio.
    fn enlarge(&mut self, options: &UpscaleOptions, model: usize) {
        let pass = self.pass(model, true);
        let alpha = (options.alpha == UpscaleAlpha::Model).then_some(&mut self.alpha_passes);
        for passes in [&mut self.passes].into_iter().chain(alpha) {
            while (factor_of(passes) as f64) < options.ratio() {
                passes.push(pass);
            }
        }
    }

    /// Whether the networks take luma alone.
    pub(super) fn is_for_luma(&self) -> bool {
        self.passes.iter().any(|pass| self.models[pass.model].colors() == 1)
    }
}

/// How much these passes enlarge.
pub(super) fn factor_of(passes: &[Pass]) -> usize {
    passes.iter().map(|pass| pass.growth.factor()).product()
}
