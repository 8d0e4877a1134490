"""The picture that each output makes of a frame, at the job's size if it has one."""

from ..box import Box
from ..imaging.arrays import Bytes, Picture
from ..imaging.resizing import fit, padded
from ..rendering.render import draw
from ..rendering.viewport import Viewport
from ..rendering.views import cutout, white_on_black
from .job import Job
from .records import Analysed


def overlay(job: Job, analysed: Analysed) -> Picture:
    viewport = _viewport(job, analysed, analysed.crop if job.reframe else None, job.style.panes)
    return _sized(job, draw(analysed.frame.image, analysed.result, job.style, viewport))


def crop(job: Job, analysed: Analysed) -> Picture:
    return _sized(job, _viewport(job, analysed, analysed.crop).picture(analysed.frame.image))


def saliency(job: Job, analysed: Analysed) -> Bytes:
    return _sized(job, analysed.result.saliency_at(_viewport(job, analysed).size))


def mask(job: Job, analysed: Analysed) -> Bytes:
    return _sized(job, white_on_black(analysed.result.mask_at(_viewport(job, analysed).size)))


def objects(job: Job, analysed: Analysed) -> Bytes:
    viewport = _viewport(job, analysed)
    return _sized(job, cutout(viewport.picture(analysed.frame.image), analysed.result, viewport))


PAINTERS = {"overlay": overlay, "crop": crop, "maps": saliency, "masks": mask, "cutouts": objects}


def original(analysed: Analysed) -> Picture:
    return analysed.frame.image


def _viewport(job: Job, analysed: Analysed, region: Box | None = None, panes: int = 1) -> Viewport:
    whole = Viewport.of(analysed.result.size, region)
    if job.size is None:
        return whole
    return Viewport(
        whole.whole, whole.region, fit(whole.size, (max(1, job.size[0] // panes), job.size[1]))
    )


def _sized(job: Job, picture: Bytes) -> Bytes:
    return padded(picture, job.size) if job.size else picture
