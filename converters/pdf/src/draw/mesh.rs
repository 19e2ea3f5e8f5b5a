//! Shadings that are meshes of triangles or of patches: ISO 32000-2, 8.7.4.5.5 to 8.7.4.5.8.

use std::rc::Rc;

use hayro::hayro_interpret::pattern::ShadingPattern;
use hayro::hayro_interpret::shading::{ShadingFunction, ShadingType, TriangleVertex};
use hayro::kurbo::{Affine, Point, Rect};

use super::area::Area;
use super::bitmap::{Bitmap, Sampler};
use super::gradient::{self, Ramps};

/// A patch is cut into cells of about this many pixels across, but into no more than `MAX_CUTS` each way.
const CELL_PIXELS: f64 = 6.0;
const MAX_CUTS: f64 = 64.0;

/// Draws the part of a mesh that lies in `area`.
pub(super) fn draw(pattern: &ShadingPattern, area: Area, ramps: &mut Ramps) -> Sampler {
    let mut mesh = Mesh { pattern, area, ramp: None, pixels: vec![gradient::background(pattern); area.pixels()] };
    match &*pattern.shading.shading_type {
        ShadingType::TriangleMesh { triangles, function } => {
            let corners = triangles.iter().map(|triangle| [&triangle.p0, &triangle.p1, &triangle.p2]);
            mesh.set_function(function, corners.clone().flatten().map(|corner| &corner.colors[..]), ramps);
            for corners in corners {
                mesh.triangle(corners.map(|TriangleVertex { point, colors, .. }| mesh.vertex(*point, colors)));
            }
        }
        ShadingType::CoonsPatchMesh { patches, function } => {
            mesh.set_function(function, patches.iter().flat_map(|patch| &patch.colors).map(|c| &c[..]), ramps);
            let cuts = mesh.cuts(patches.iter().map(|patch| &patch.control_points[..]));
            for patch in patches {
                mesh.patch(cuts, |mesh, at| mesh.vertex(patch.map_coordinate(at), &patch.interpolate(at)));
            }
        }
        ShadingType::TensorProductPatchMesh { patches, function } => {
            mesh.set_function(function, patches.iter().flat_map(|patch| &patch.colors).map(|c| &c[..]), ramps);
            let cuts = mesh.cuts(patches.iter().map(|patch| &patch.control_points[..]));
            for patch in patches {
                mesh.patch(cuts, |mesh, at| mesh.vertex(patch.map_coordinate(at), &patch.interpolate(at)));
            }
        }
        ShadingType::FunctionBased { .. } | ShadingType::RadialAxial { .. } | ShadingType::Dummy => {}
    }
    let bitmap =
        Bitmap { width: area.width(), height: area.height(), channels: 4, samples: mesh.pixels.into_flattened() };
    let to_bitmap = Affine::translate(-area.rect().origin().to_vec2());
    Sampler { bitmap: Rc::new(bitmap), to_bitmap, is_smooth: false, repeats: false }
}

#[derive(Clone, Copy)]
struct Vertex {
    /// On the canvas.
    point: Point,
    /// Red, green and blue; or, first, how far along the mesh's ramp it is.
    values: [f32; 3],
}

struct Mesh<'p> {
    pattern: &'p ShadingPattern,
    area: Area,
    /// The colours of the mesh's function, if it has one, and the inputs at their ends.
    ramp: Option<(gradient::Ramp, [f32; 2])>,
    pixels: Vec<[u8; 4]>,
}

impl Mesh<'_> {
    fn set_function<'c>(
        &mut self,
        function: &Option<ShadingFunction>,
        inputs: impl Iterator<Item = &'c [f32]>,
        ramps: &mut Ramps,
    ) {
        const STEPS: f64 = 1024.0;
        let Some(function) = function else { return };
        let widen = |[least, most]: [f32; 2], input: &f32| [least.min(*input), most.max(*input)];
        let domain = inputs.flatten().fold([f32::MAX, f32::MIN], widen);
        self.ramp = Some((ramps.get(self.pattern, function, domain, STEPS), domain));
    }

    fn vertex(&self, point: Point, components: &[f32]) -> Vertex {
        let values = match (&self.ramp, components) {
            (Some((_, [least, most])), [input, ..]) => [(input - least) / (most - least).max(f32::MIN_POSITIVE); 3],
            _ => {
                let [red, green, blue, _] = gradient::colour(self.pattern, components);
                [red, green, blue].map(f32::from)
            }
        };
        Vertex { point: self.pattern.matrix * point, values }
    }

    /// How often to cut the patches that have these control points. All are cut alike, so that they still meet.
    fn cuts<'c>(&self, patches: impl Iterator<Item = &'c [Point]>) -> usize {
        let extent = |points: &[Point]| {
            let bounds = points.iter().fold(Rect::from_points(points[0], points[0]), |all, one| all.union_pt(*one));
            self.pattern.matrix.transform_rect_bbox(bounds).size().max_side()
        };
        (patches.map(extent).fold(0.0, f64::max) / CELL_PIXELS).clamp(2.0, MAX_CUTS) as usize
    }

    /// Draws a patch, for each point of whose unit square `vertex` gives the place and colour.
    fn patch(&mut self, cuts: usize, vertex: impl Fn(&Self, Point) -> Vertex) {
        let line = |mesh: &Self, v: usize| -> Vec<Vertex> {
            (0..=cuts).map(|u| vertex(mesh, Point::new(u as f64 / cuts as f64, v as f64 / cuts as f64))).collect()
        };
        let mut last = line(self, 0);
        for v in 1..=cuts {
            let next = line(self, v);
            for (one, other) in last.windows(2).zip(next.windows(2)) {
                self.triangle([one[0], one[1], other[0]]);
                self.triangle([one[1], other[0], other[1]]);
            }
            last = next;
        }
    }

    /// Sets the pixels whose centres are in a triangle.
    fn triangle(&mut self, mut corners: [Vertex; 3]) {
        corners.sort_by(|one, other| one.point.y.total_cmp(&other.point.y));
        let [top, middle, bottom] = corners;
        let first_centre_from = |edge: f64| (edge - 0.5).ceil() as usize;
        let rows =
            first_centre_from(top.point.y).max(self.area.top)..first_centre_from(bottom.point.y).min(self.area.bottom);
        for y in rows {
            let level = y as f64 + 0.5;
            let long = top.towards(bottom, level);
            let short = if level < middle.point.y { top.towards(middle, level) } else { middle.towards(bottom, level) };
            let (left, right) = if long.point.x < short.point.x { (long, short) } else { (short, long) };
            let (row, over_width) = ((y - self.area.top) * self.area.width(), (right.point.x - left.point.x).recip());
            for x in first_centre_from(left.point.x).max(self.area.left)
                ..first_centre_from(right.point.x).min(self.area.right)
            {
                let values = left.values_towards(right, (x as f64 + 0.5 - left.point.x) * over_width);
                self.pixels[row + x - self.area.left] = match &self.ramp {
                    Some((ramp, _)) => gradient::pick(ramp, values[0]),
                    None => [values[0], values[1], values[2], 255.0].map(|value| (value + 0.5) as u8),
                };
            }
        }
    }
}

impl Vertex {
    /// Where the edge to `other` is at the height `level`.
    fn towards(self, other: Self, level: f64) -> Self {
        let share = (level - self.point.y) / (other.point.y - self.point.y);
        Self { point: self.point.lerp(other.point, share), values: self.values_towards(other, share) }
    }

    fn values_towards(self, other: Self, share: f64) -> [f32; 3] {
        std::array::from_fn(|at| self.values[at] + (other.values[at] - self.values[at]) * share as f32)
    }
}
