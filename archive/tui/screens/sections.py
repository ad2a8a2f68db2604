"""What a choreographer does to the sections of a piece, and to their parts."""

from asyncio import to_thread
from typing import Any

from archive.messages.language import _
from archive.piece.sections import Part, Section
from archive.piece.sequence import Sequence
from archive.store.graph.versions import Version
from archive.tui import words
from archive.tui.dialogs.forms import fields_of
from archive.tui.marks import START
from archive.tui.screens.formations import FormationsScreen
from archive.tui.tasks.sequences import pick_movement, section_of

PART = ("ref", "arms", "mirror", "canon", "fill", "from_", "to", "correct")
PROP = ("prop", "prop_on", "pick_up", "put_down", "prop_mass", "prop_size")


class SectionsScreen(FormationsScreen):
    async def chosen_version(self) -> Version:
        """What was just rendered, or else the chosen part's."""
        if self.rendered:
            return self.rendered[self.plan.cast[self.place]]
        return await to_thread(self.archive.versions.get, self.part.ref)

    def _title(self, what: str) -> str:
        who = words.who_words(self.plan, self.chosen)
        name = self.section.name or _("Section {number}", number=self.index + 1)
        return f"{what} · {name} · {who}"

    def action_select(self, by: int) -> None:
        self.select(self.index + by)

    def _insert(self, at: int, section: Section) -> None:
        self.save(self.plan.with_sections_at(slice(at, at), [section]))
        self.select(at)

    async def action_insert(self, after: int) -> None:
        version = await pick_movement(self, _("A new section"), _("No movement: they rest"))
        self._insert(max(self.index + after, 0), section_of(self.plan, version, self.who))

    def action_copy(self) -> None:
        self._insert(self.index + 1, self.section)

    def action_remove(self) -> None:
        """A piece keeps one section, if only an empty one."""
        left = [Section()] if self.plan.sections == (self.section,) else []
        self.save(self.plan.with_sections_at(slice(self.index, self.index + 1), left))

    def action_move(self, by: int) -> None:
        if self.index != START and 0 <= (to := self.index + by) < len(self.plan.sections):
            self.save(self.plan.with_section_moved(self.index, to))
            self.select(to)

    def action_lengthen(self, by: int) -> None:
        if (counts := self.section.counts + by) > 0:
            self.save(self.plan.with_section(self.index, counts=counts))

    def action_mirror_section(self) -> None:
        if self.section.parts or self.section.formation:
            self.save(self.plan.with_section_mirrored(self.index))

    async def action_edit_section(self) -> None:
        def change(**typed: Any) -> Sequence:
            return self.plan.with_section(self.index, **typed)

        title, fields = _("Section {number}", number=self.index + 1), ("name", "counts")
        await self.form(title, fields_of(Section, only=fields), dict(self.section), change)

    def _with_part(self, **changes: Any) -> Sequence:
        return self.plan.with_part(self.index, self.who, **changes)

    async def action_swap(self) -> None:
        version = await pick_movement(self, self._title(_("Movement")), _("No movement: they rest"))
        if version:  # the times of the last movement mean nothing in this one
            self.save(self._with_part(ref=version.ref, from_=None, to=None))
        else:
            self.save(self.plan.without_part(self.index, self.who))

    async def action_arms(self) -> None:
        own = _("The arms of {ref} itself", ref=self.part.ref)
        version = await pick_movement(self, self._title(_("Arms")), own)
        self.save(self._with_part(arms=version and version.ref))

    def action_toggle_part(self, option: str) -> None:
        self.save(self._with_part(**{option: not getattr(self.part, option)}))

    async def _part_form(self, title: str, names: tuple[str, ...], **offered: Any) -> None:
        """Only what is changed in it goes to all the chosen dancers, whose parts may differ."""
        now = dict(self.part)

        def change(**typed: Any) -> Sequence:
            return self._with_part(**{key: v for key, v in typed.items() if v != now[key]})

        values = now | {key: value for key, value in offered.items() if not now[key]}
        await self.form(self._title(title), fields_of(Part, only=names), values, change)

    async def action_canon(self) -> None:
        await self._part_form(_("Canon"), ("canon",), canon=1.0)

    async def action_prop(self) -> None:
        await self._part_form(_("Prop"), PROP, prop="lantern")

    async def action_edit_part(self) -> None:
        await self._part_form(_("Part"), PART + PROP)
